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
    READ_BACK as READ_BACK,
    TURN_OUTPUT as TURN_OUTPUT,
    Deferral as Deferral,
    SessionPrices as SessionPrices,
    TaskCost as TaskCost,
    TaskShape as TaskShape,
    saved_by_clipping as saved_by_clipping,
    task_cost as task_cost,
    turn_price as turn_price,
)
