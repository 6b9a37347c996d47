from .run import serve as serve
from .settings import TOKEN_VARIABLE as TOKEN_VARIABLE, HttpSettings as HttpSettings
