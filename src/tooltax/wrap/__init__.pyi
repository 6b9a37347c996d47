from .local import wrap_command as wrap_command
from .remote import wrap_remote as wrap_remote
from .settings import WrapSettings as WrapSettings, read_policy as read_policy
from .tools import shown_tools as shown_tools
