import pytest

from tests.support import definition
from tooltax.catalog import Tool
from tooltax.search import ToolLanguage


def advice(query, confidence=0.4, description="Get the details of an issue."):
    return ToolLanguage([Tool("s", definition("get", description))]).advice(query, confidence)


@pytest.mark.parametrize(
    "query",
    [
        "crear una incidencia",
        "¿Qué archivos hay?",
        "Datei löschen",
        "supprimer le fichier",
        "invia un messaggio",
        "criar um ticket",
        "stuur een bericht",
        "читать задачу",
    ],
)
def test_another_language_is_noticed(query):
    assert advice(query).endswith("another language. Search again in English.")


@pytest.mark.parametrize(
    "query",
    [
        "weather Los Angeles",
        "kubectl logs",
        'post "hola a todos los que vienen" on slack',
        "directions to the Plaza de Mayo",
        "",
    ],
)
def test_names_and_quoted_values_are_no_other_language(query):
    assert advice(query) is None


def test_a_confident_hit_needs_more_evidence():
    assert advice("github issue erstellen", 0.8) is None
    assert advice("erstelle ein neues issue in github", 0.8)


def test_the_tools_need_not_be_in_english():
    spanish = "Obtiene los datos de una factura."

    assert advice("buscar la factura de un cliente", description=spanish) is None
    assert advice("find the invoice", description=spanish).endswith("in Spanish.")
