from .api import METHODS as METHODS
from .api import rank_genes as rank_genes
from .api import select_genes as select_genes
from .gpas.resume import Checkpoint as Checkpoint
from .gpas.shards import Shard as Shard
from .gpas.shards import count_shard as count_shard
from .gpas.shards import merge_shards as merge_shards
from .result import Selection as Selection
