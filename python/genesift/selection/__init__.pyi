from .api import METHODS as METHODS
from .api import rank_genes as rank_genes
from .api import select_genes as select_genes
from .result import Selection as Selection
from .resume import Checkpoint as Checkpoint
from .shards import Shard as Shard
from .shards import count_shard as count_shard
from .shards import merge_shards as merge_shards
