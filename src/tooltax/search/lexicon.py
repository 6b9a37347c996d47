"""Lists the English words that requests and tool names use for the same things."""

STOP_WORDS = """
    a about am an and any are as at be been but by can could did do does for from had has have he
    her his how i if in into is it its of on or our please s she should so some t than that the
    their them then there these they this those to us was we were what when where which who will
    with would you your
"""

ABBREVIATIONS = {
    "config": "configuration",
    "db": "database",
    "dir": "directory",
    "doc": "document",
    "env": "environment",
    "img": "image",
    "info": "information",
    "mr": "merge request",
    "msg": "message",
    "org": "organization",
    "pr": "pull request",
    "repo": "repository",
    "stat": "statistics",
    "var": "variable",
}

# To open a pull request is to create one, which is not so of a file or of "open issues".
CREATE_IDIOM = (
    r"\b(?:open|file|raise)(?= an? (?:\w+ ){0,2}(?:(?:pull|merge) request|issue|ticket|bug)\b)"
)

# A request gives the value where a tool names its kind: "go to example.com", "navigate to a URL".
VALUE_KINDS = {
    "url": r"https?://\S{1,500}|[\w.-]{1,100}\.(?:com|org|net|io|dev)",
    "file": r"[\w~./*\\:-]{1,200}\.(?:csv|docx|html|jpg|json|md|pdf|png|pptx|py|ts|txt|xlsx|ya?ml)",
    "directory": r"~?(?:/[\w.-]{1,100}){1,20}/?",
    "issue": r"[A-Z]{2,10}-\d{1,7}",
    "repository": r"[a-z][\w-]{2,100}/[a-z][\w-]{1,100}(?!/)",
}

SYNONYMS = (
    "get fetch retrieve read show view",
    "list show all find",
    "create add new make insert post",
    "delete remove drop erase",
    "update edit modify change set patch",
    "search find query lookup",
    "run execute start trigger launch",
    "stop cancel abort kill terminate",
    "directory folder",
    "image picture photo",
    "issue ticket bug",
)

# A clause that opens with one of these is a step of its own.
ACTIONS = """
    add analyze apply approve ask assign attach book build calculate call cancel capture change
    check choose click close comment commit compare convert copy count create delete deploy
    download draw edit email enter execute export extract fetch fill find fork generate get go
    import insert list load log look make mark merge modify move notify open plot post print
    publish pull push put query read record remind remove rename replace reply restart retrieve
    run save schedule search send set share show start stop store submit summarize switch tag take
    translate update upload write
"""
