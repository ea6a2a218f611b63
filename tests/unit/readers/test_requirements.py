"""Merged requirements and lower bounds, compared with what `packaging` says of each version."""

from hypothesis import given
from hypothesis import strategies as st
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import Version

from paddlemate.model.machine import Machine
from paddlemate.model.requirements import is_below
from paddlemate.planning.extras import merged
from support.properties import seeded

VERSIONS = [f"{major}.{minor}{patch}" for major in (1, 2, 3) for minor in (0, 9, 10) for patch in ("", ".1")]
CLAUSES = st.builds(
    "{}{}".format, st.sampled_from([">=", ">", "~=", "==", "<", "<=", "!="]), st.sampled_from(VERSIONS)
) | st.sampled_from(["==2.*", "==1.9.*"])
APPLIES_ON_LINUX = {"": True, '; sys_platform == "linux"': True, '; os_name == "nt"': False}
REQUIREMENTS = st.tuples(
    st.sampled_from(["my-kit", "My_Kit", "my.kit", "six"]),
    st.sampled_from(["", "[a]", "[a,b]"]),
    st.lists(CLAUSES, max_size=2).map(",".join),
    st.sampled_from(list(APPLIES_ON_LINUX)),
)
LINUX = Machine(os="linux", python="3.11")


@seeded
@given(st.lists(REQUIREMENTS, max_size=5))
def test_a_merged_requirement_allows_what_all_its_parts_allow(typed):
    asked, undecided = merged(["".join(parts) for parts in typed], LINUX, ["3.11"], {})

    applying = [Requirement("".join(parts)) for parts in typed if APPLIES_ON_LINUX[parts[-1]]]
    assert (set(asked), undecided) == ({canonicalize_name(each.name) for each in applying}, [])
    for name, requirement in asked.items():
        parts = [each for each in applying if canonicalize_name(each.name) == name]
        assert (requirement.extras, requirement.marker) == (set().union(*(p.extras for p in parts)), None)
        for version in VERSIONS:
            assert (version in requirement.specifier) == all(version in part.specifier for part in parts)


@seeded
@given(st.sets(st.integers(7, 13), min_size=1), st.integers(7, 13))
def test_a_marker_stays_undecided_while_the_possible_pythons_disagree(minors, least):
    typed = f'six; python_version >= "3.{least}"'
    asked, undecided = merged([typed], LINUX, [f"3.{minor}" for minor in minors], {})

    assert ("six" in asked) == (min(minors) >= least)
    assert undecided == ([typed] if min(minors) < least <= max(minors) else [])


@seeded
@given(st.lists(CLAUSES, min_size=1, max_size=3))
def test_a_version_is_below_if_some_clause_allows_only_newer_ones(clauses):
    candidates = [Version(version) for version in ("0.1", *VERSIONS, "99")]
    oldest_allowed = [min(SpecifierSet(clause).filter(candidates)) for clause in clauses]
    for version in VERSIONS:
        assert is_below(version, ",".join(clauses)) == (Version(version) < max(oldest_allowed)), version
