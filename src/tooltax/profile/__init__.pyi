from .model import (
    Advice as Advice,
    CacheMiss as CacheMiss,
    DefinitionCost as DefinitionCost,
    Profile as Profile,
    Timeline as Timeline,
    ToolCost as ToolCost,
)
from .run import profile as profile
