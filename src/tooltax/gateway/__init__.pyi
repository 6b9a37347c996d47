from .serving import serve as serve
from .settings import TOKEN_VARIABLE as TOKEN_VARIABLE, Http as Http
