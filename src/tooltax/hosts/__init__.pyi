from .backends import most_used as most_used
from .content import parts_of as parts_of
from .conversation import (
    AsyncConversation as AsyncConversation,
    Conversation as Conversation,
    Event as Event,
    PrefetchEvent as PrefetchEvent,
)
from .exported_tools import export as export
from .host import AsyncHost as AsyncHost, Host as Host
from .token_report import Tax as Tax
from .ways import Way as Way
