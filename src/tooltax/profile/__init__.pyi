from .model import (
    Advice as Advice,
    CacheMiss as CacheMiss,
    Profile as Profile,
    Timeline as Timeline,
    ToolCost as ToolCost,
)
