import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from neuroshoal.delimited import plain_numbers


@settings(derandomize=True, deadline=None)
@given(
    arrays(float, array_shapes(min_dims=2, max_dims=2), elements=st.floats()),
    st.sampled_from(["{!r}", "{:.18e}", "{:.6f}", "{:16.7E}", "{:.0f}"]),
    st.sampled_from("\t,;| "),
)
def test_plain_numbers_are_numpys_to_the_last_bit(values, form, separator):
    lines = [separator.join(map(form.format, row)) for row in values.tolist()]
    expected = np.loadtxt(lines, delimiter=separator.strip(" ") or None, ndmin=2)
    np.testing.assert_array_equal(plain_numbers(lines, separator), expected, strict=True)


def test_trailing_separators_make_a_blank_column():
    found = plain_numbers(["1\t2\t", "3\t4\t"], "\t")
    np.testing.assert_array_equal(found, [[1, 2, np.nan], [3, 4, np.nan]])


@pytest.mark.parametrize(
    "lines",
    [
        ["1,5;2,5", "3,5;4,5"],
        ["1;2;3", "4", "5;6"],
        ["1;", "2;3"],
        ["1;true", "2;null"],
        ['"1";"2"'],
        ["[1];[2]"],
        ["1;{}"],
    ],
)
def test_anything_else_is_refused(lines):
    with pytest.raises(ValueError):
        plain_numbers(lines, ";")
