"""Run again, plan keeps what the user has changed, added and deleted."""

import re

import pytest

from tests.planning import support
from tests.planning.support import CALLS, MAIL, WORDY, keys
from tests.support import catalog_of, definition
from tooltax.errors import TooltaxError
from tooltax.policy import Policy

LATER = {f"shop__get_{n}": count for n, count in [(10, 90), (11, 80), (12, 70), (0, 5), (1, 4)]}
# These may write, so the frequent ones are eager.
SHOP = [definition(f"get_{n}", WORDY * 3, ["id"], id="string") for n in range(60)]
CATALOG = catalog_of(shop=SHOP, mail=MAIL)


def plan(calls=None, text="", catalog=CATALOG, **options):
    return support.plan(calls, text, catalog, **options)


def without_line(text, name):
    return re.sub(rf'^  "{name}",.*\n', "", text, flags=re.M)


def test_the_same_input_changes_nothing_and_new_usage_replaces_plans_entries():
    first = plan(CALLS).text
    assert plan(CALLS, first).text == first
    assert plan(LATER, first).text == plan(LATER).text


def test_without_usage_the_earlier_ranking_stays():
    first = plan(CALLS)
    again = plan(None, first.text).policy
    assert set(again.eager) == set(first.policy.eager) >= set(keys(0, 1, 2))


def test_a_deleted_pattern_of_names_stays_away():
    made = plan(text=plan(text=without_line(plan().text, r"\*")).text)
    assert made.policy.named == ()


def test_guards_settings_and_comments_stay():
    text = plan(CALLS).text.replace("deny = []", 'deny = ["*delete*"]  # never\n# My note.')
    text = text.replace('access = "read-write"', 'access = "read-only"  # for now')
    text += '\n# Ours.\n[tools.shop__get_1]\nname = "one"\n'
    again = plan(LATER, text)
    assert (again.policy.access, again.policy.deny) == ("read-only", ("*delete*",))
    for kept in ("# never\n# My note.", "# for now", '# Ours.\n[tools.shop__get_1]\nname = "one"'):
        assert kept in again.text
    more = plan(LATER, again.text, deny=("mail__*",), confirm=("@write",), access="read-write")
    assert (more.policy.deny, more.policy.confirm) == (("*delete*", "mail__*"), ("@write",))
    assert "# never" in more.text
    assert plan(CALLS, more.text).policy.confirm == ("@write",)


def test_added_moved_and_commented_entries_are_the_users():
    text = without_line(plan(CALLS).text, "shop__get_1")
    text = text.replace("listed = [", "listed = [\n  'shop__get_1', 'mail__*',")
    text = text.replace("# 150 calls", "# needed at night")
    for _ in range(2):
        again = plan(LATER, text)
        text = again.text
        assert again.policy.eager[:4] == keys(2, 10, 11, 12)
        assert again.policy.listed[:2] == ("shop__get_1", "mail__*")
        assert '"shop__get_2",  # needed at night' in text


def test_a_deleted_entry_stays_away_until_the_user_puts_it_back():
    text = plan(CALLS, without_line(plan(CALLS).text, "shop__get_0")).text
    assert "shop__get_0" not in plan(CALLS, text).after.ready
    back = plan(CALLS, text.replace("eager = [", 'eager = ["shop__get_0",'))
    assert "shop__get_0" in back.policy.eager
    assert "declined" not in back.text


def test_a_chosen_mode_stays_and_plans_own_follows_the_catalog():
    small = plan(catalog=catalog_of(mail=MAIL)).text
    assert plan(text=small).policy.mode == "progressive"
    edited = plan().text.replace('mode = "progressive"', 'mode = "static"')
    for text in (edited, plan(mode="static").text):
        assert plan(text=plan(text=text).text).policy.mode == "static"


@pytest.mark.parametrize(
    "text",
    [
        "# Nothing yet.",
        'allow = []\neager = ["shop__get_9"]',
        'allow = ["shop__*"]\r\n\r\n[audit]\r\noff = ["generic-name"]\r\n',
        'merge = { shop__both = { tools = ["get_0", "get_1"] } }',
        'merge.shop__both.tools = ["get_0", "get_1"]\nconfirm = [\n# Ask.\n"@write"]',
        '[merge.shop__a]\ntools = ["get_0"]\n[audit]\n[merge.shop__b]\ntools = ["get_1"]',
    ],
)
@pytest.mark.parametrize("granularity", [None, "4"])
def test_a_file_written_by_hand_loses_nothing(text, granularity):
    old, made = Policy.parse(text), plan(CALLS, text, granularity=granularity)
    new = plan(LATER, made.text, granularity=granularity and "2").policy
    assert (new.access, new.allow, new.confirm) == ("read-only", old.allow, old.confirm)
    assert set(old.eager) <= set(new.eager)
    assert all(new.merge[key] == merge for key, merge in old.merge.items())
    assert all(comment in made.text for comment in re.findall(r"#[^\r\n]*", text))


def test_recuts_stay_until_another_granularity_is_asked_for():
    first = plan(granularity="4")
    assert (first.policy.mode, plan(CALLS, first.text).text) == ("static", first.text)
    noted = first.text.replace("[merge.", "# A note.\n[merge.").replace(
        "tools = [", "tools = [ # Why?"
    )
    again = plan(text=noted, granularity="1")
    assert again.policy.merge == plan(granularity="1").policy.merge
    for comment in ("# A note.", "# Why?"):
        assert again.text.count(comment) == noted.count(comment)
    assert not plan(text=again.text, granularity="primitive").policy.merge


def test_an_edited_table_is_the_users_and_a_deleted_one_stays_away():
    text = without_line(plan(granularity="1").text, "get_3")
    text = re.sub(r"\[merge.mail__mail\][^]]*\]", "", text)
    for _ in range(2):
        again = plan(text=text, granularity="1")
        text = again.text
        assert list(again.policy.merge) == ["shop__shop"]
        assert "get_3" not in again.policy.merge["shop__shop"].tools


def test_a_tool_that_has_gone_is_named_and_the_rest_served():
    text = plan(CALLS).text.replace("# 400 calls", "# mine")
    again = plan(CALLS, text, catalog_of(shop=SHOP[1:], mail=MAIL))
    assert "'shop__get_0', which matches no tool" in again.notices[0]
    assert len(again.surface.natives()) == len(CATALOG) - 1


def test_a_damaged_record_names_its_cure():
    with pytest.raises(TooltaxError, match="Delete those lines"):
        plan(text=plan(CALLS).text.replace("#planned eager [", "#planned eager "))


def test_the_record_survives_a_formatter_and_is_told_from_a_users_comment():
    text = plan(CALLS).text.replace("#planned", "  # planned") + "#planned for June: more\n"
    again = plan(LATER, text)
    assert again.policy == plan(LATER).policy
    assert "#planned for June: more" in again.text
