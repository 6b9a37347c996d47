import pytest

from tests.conftest import MODEL_HOME
from tests.support import catalog_of, definition
from tooltax.search import Index
from tooltax.search.encoder_files import EncoderUnavailable, locate

LABEL_METHODS = {"type": "string", "enum": ["create", "archive", "recolour"]}


@pytest.fixture(scope="session")
def catalog():
    return catalog_of(
        github=[
            definition("get_issue", "Get the details of an issue.", number="integer"),
            definition("create_issue", "Create a new issue in a repository.", title="string"),
            definition("create_issue_link", "Create a link between two issues."),
            definition("list_issues", "List the issues of a repository."),
            definition("create_pull_request", "Create a pull request.", head="string"),
            definition("update_pull_request", "Change whether a pull request is open or closed."),
            definition("create_branch", "Create a branch."),
            definition("label_write", "Write operations on labels.", method=LABEL_METHODS),
        ],
        gitlab=[
            definition("get_issue", "Get the details of an issue.", number="integer"),
            definition("create_issue", "Create a new issue in a repository.", title="string"),
        ],
        disk=[
            definition("search", "Find files by a glob pattern."),
            definition("files", "Count the files on a volume."),
            definition("delete_directory", "Delete a directory and all that it holds."),
            definition("write_file", "Write text to a file.", path="string"),
            definition("rotateImage"),
        ],
        daily=[
            definition("forecast", "Get the weather for a city.", city="string"),
            definition("send_mail", "Send an email message to someone."),
            definition("youtube", "Get the transcript of a clip."),
            definition("huoche", "查询两个城市之间的火车票"),
            definition("tianqi", "获取城市的天气预报"),
            definition("kurs", "Возвращает текущие курсы валют"),
            definition("posylka", "Отслеживает почтовые посылки по номеру"),
        ],
    )


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TOOLTAX_HOME", str(tmp_path_factory.mktemp("model")))
        patch.setenv("HF_HOME", MODEL_HOME)
        patch.delenv("TOOLTAX_ENCODER", raising=False)
        try:
            return locate(None, download=True)
        except EncoderUnavailable as error:
            pytest.skip(str(error))


@pytest.fixture(scope="session")
def hybrid(catalog, model, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TOOLTAX_HOME", str(tmp_path_factory.mktemp("vectors")))
        return Index(catalog, encoder=model.name)


@pytest.fixture(scope="session", params=["hybrid", "keywords"])
def index(request, catalog):
    """Shared between tests, so it must not learn."""
    if request.param == "hybrid":
        return request.getfixturevalue("hybrid")
    return Index(catalog, semantic=False)
