from .encoder_files import locate as locate
from .hit import CONFIDENT as CONFIDENT, Hit as Hit
from .index import Index as Index
from .keywords import PlainBm25 as PlainBm25
from .language import ToolLanguage as ToolLanguage
from .learned_queries import LearnedQueries as LearnedQueries, forget_queries as forget_queries
from .similarity import ToolSpace as ToolSpace
from .words import latin_share as latin_share, terms as terms
