"""Notices a query that is in another language than the tools."""

import re
from collections.abc import Iterable
from statistics import fmean

from tooltax.catalog import Tool
from tooltax.search.hit import CONFIDENT
from tooltax.search.words import latin_share

# A query is too short for a statistical detector. It nearly always has a function word or one of
# a few verbs. Words that English uses too, such as "die", "per" and "con", are left out.
_COMMON_WORDS = {
    "English": """the and of for with from to that this what which my all by an is are get list
        create search find delete send read show update""",
    "Spanish": """el la los las un una unos del de en y que qué para por mi mis todos todas cuál
        cómo nuevo nueva crear crea buscar busca listar borrar borra eliminar enviar envía leer
        obtener mostrar muestra actualizar abrir archivo archivos""",
    "Portuguese": """um uma da das de em na nas ao que para por meu meus minha todos todas não
        novo criar crie buscar listar apagar excluir enviar ler obter mostrar atualizar abrir
        arquivo arquivos""",
    "French": """le la les un une des du de en et que pour dans sur avec au aux mes tous toutes
        quel quelle nouveau nouvelle créer crée chercher rechercher lister supprimer envoyer lire
        obtenir afficher ouvrir fichier fichiers""",
    "Italian": """il la le gli un una di del della dei nel nella che sul mio miei tutti tutte
        nuovo nuova creare crea cercare cerca elenca eliminare elimina inviare invia leggere leggi
        mostra aggiorna apri""",
    "German": """der das den dem des ein eine einen einem einer und für von zu zum zur im auf aus
        nach meine meinen alle welche wie ist neue neuen neues erstellen erstelle suchen suche
        auflisten löschen lösche senden sende lesen abrufen anzeigen zeige aktualisieren öffnen
        datei dateien""",
    "Dutch": """de het een en van voor naar mijn alle welke nieuw nieuwe maak maken aanmaken zoek
        zoeken verwijder verwijderen stuur versturen lezen ophalen bestand bestanden""",
    "Polish": """na się dla jest nie moje wszystkie nowy nowe utwórz znajdź wyszukaj usuń wyślij
        pokaż pobierz plik pliki""",
    "Turkish": """bir ve bu için ile tüm yeni oluştur bul listele sil gönder göster dosya
        dosyayı""",
    "Indonesian": """yang di ke dari untuk dengan saya semua baru buat cari hapus kirim baca
        tampilkan""",
}
_LANGUAGES = {language: frozenset(words.split()) for language, words in _COMMON_WORDS.items()}
_QUOTED = re.compile(r"""(?<!\w)(?:"[^"]{0,200}"|'[^']{0,200}'|`[^`]{0,200}`|“[^”]{0,200}”)""")
_TOOLS_SAMPLED = 200
_CHARACTERS_READ = 300


class ToolLanguage:
    """The language in which most of some tools are described."""

    def __init__(self, tools: Iterable[Tool]) -> None:
        described = [tool.description[:_CHARACTERS_READ] for tool in tools if tool.description]
        sample = described[:: 1 + len(described) // _TOOLS_SAMPLED] or [""]
        self._latin_share = fmean(map(latin_share, sample))
        counts = _counts(" ".join(sample))
        best = max(counts, key=counts.__getitem__)
        is_sure = self._latin_share > 0.5 and (best == "English" or counts[best] >= len(sample))
        self._language = best if is_sure else None
        self.name = self._language or "the tools' language"

    def advice(self, query: str, confidence: float) -> str | None:
        """Return what to tell a model whose query is in another language, or else None.

        `confidence` is that of the query's best hit. A product's name alone can make it high, so
        a confident hit only raises the evidence that is needed.
        """
        needed = 2 if confidence >= CONFIDENT else 1
        counts = _counts(_QUOTED.sub(" ", query[:_CHARACTERS_READ]))
        by_words = self._language and max(counts.values()) - counts[self._language] >= needed
        by_script = confidence < CONFIDENT and abs(latin_share(query) - self._latin_share) > 0.5
        if by_words or by_script:
            return f"The tools are described in another language. Search again in {self.name}."
        return None


def _counts(text: str) -> dict[str, int]:
    """Count each language's common words. One that is capitalised may be a name: "Los Angeles"."""
    first, *rest = [word.strip(".,;:!?¿¡") for word in text.split()] or [""]
    words = [first.lower(), *rest]
    return {language: sum(word in own for word in words) for language, own in _LANGUAGES.items()}
