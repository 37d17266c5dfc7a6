from .knowledge import Cardinality as Cardinality
from .knowledge import Compiled as Compiled
from .knowledge import compile_dimacs as compile_dimacs
from .knowledge import compile_knowledge as compile_knowledge
from .knowledge import load_sdd as load_sdd
