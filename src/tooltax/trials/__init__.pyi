from .drafting import DRAFTED_QUESTIONS as DRAFTED_QUESTIONS
from .lab import Bill as Bill
from .records import Run as Run
from .settings import Observer as Observer, Settings as Settings
from .tasks import Kind as Kind
