from .model import Model as Model
from .model import load_classifier as load_classifier
from .prediction import Predictions as Predictions
from .training import train_classifier as train_classifier
