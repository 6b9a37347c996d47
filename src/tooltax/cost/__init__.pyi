from .counter import (
    TokenCounter as TokenCounter,
    ToolTokens as ToolTokens,
    characters as characters,
)
from .meter import Meter as Meter
from .prices import Prices as Prices, Rates as Rates, prices_of as prices_of
from .request import (
    PromptCounter as PromptCounter,
    RequestCount as RequestCount,
    count_request as count_request,
)
from .task import (
    Deferral as Deferral,
    TaskCost as TaskCost,
    TaskShape as TaskShape,
    task_cost as task_cost,
)
