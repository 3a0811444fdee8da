from .api import validate as validate
from .result import Validation as Validation
