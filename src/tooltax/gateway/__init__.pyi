from .http import TOKEN_VARIABLE as TOKEN_VARIABLE, HttpSettings as HttpSettings
from .run import serve as serve
