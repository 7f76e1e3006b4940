from sweeper.profilers.averages import means, renumbered
from sweeper.profilers.readings import Value
from tests.small_buffers import shrink_buffers


def launch(number, value, kernel="k"):
    return Value("0", kernel, number, "m", value, "", None, None, None)


def mean(value, low, high, invocations):
    return Value("0", "k", None, "m", value, "", low, high, invocations)


def test_launches_become_a_mean_with_a_range():
    assert list(means([launch(1, 1), launch(2, 2)])) == [mean(1.5, 1, 2, 2)]


def test_means_from_several_processes_are_weighted():
    assert list(means([mean(10, 5, 20, 3), mean(50, 50, 50, 1)])) == [mean(20, 5, 50, 4)]


def test_one_mean_stays_as_printed():
    assert list(means([mean(0.1, 0.2, 0.3, 3)])) == [mean(0.1, 0.2, 0.3, 3)]


def test_large_counts_stay_exact():
    (merged,) = means([launch(1, 2**60), launch(2, 2**60 + 2)])
    assert merged.value == 2**60 + 1


def test_equal_launches_have_that_value_as_their_mean():
    assert list(means([launch(n, 0.1) for n in (1, 2, 3)])) == [mean(0.1, 0.1, 0.1, 3)]


def test_words_are_listed_once():
    (merged,) = means([launch(1, "On"), launch(2, "Off"), launch(3, "On")])
    assert merged == mean("On | Off", None, None, 3)


def test_kernels_stay_apart():
    assert [it.value for it in means([launch(1, 1), launch(1, 3, "other")])] == [1, 3]


def test_launches_count_on_from_one_process_to_the_next_and_keep_their_gaps():
    values = [launch(1, 0), launch(3, 0), launch(1, 0, "other"), launch(1, 0), mean(0, 0, 0, 1)]
    assert [it.launch for it in renumbered(values)] == [1, 3, 1, 4, None]


def test_a_word_after_numbers_lists_the_numbers_too():
    (merged,) = means([launch(1, 1), launch(2, 2.5), launch(3, "Off")])
    assert merged.value == "1 | 2.5 | Off"


def test_a_list_of_words_ends_after_200():
    (merged,) = means([launch(n, f"[{n}]") for n in range(1, 300)])
    assert merged.value.endswith("| [199] | [200] | ...")


def test_means_beyond_those_that_fit_in_memory_keep_their_order(monkeypatch):
    shrink_buffers(monkeypatch, chunk_rows=3, sorted_at_once=5)
    kernels = [7, 3, 9, 1, 8, 0, 5, 2]
    values = [launch(n, 10 * k + n, f"k{k}") for n in (1, 2, 3) for k in kernels]

    found = [(it.kernel, it.value, it.invocations) for it in means(values)]
    assert found == [(f"k{k}", 10 * k + 2, 3) for k in kernels]
