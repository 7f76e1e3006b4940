"""Kernel filters, against names that the real g++ has mangled."""

import re
import sqlite3
import subprocess
from contextlib import closing

import pytest

from sweeper.errors import InputError
from sweeper.model.setup import Scope, Tool
from sweeper.planning.kernel_filters import KernelFilters, function_name
from sweeper.profilers.base import Mode, Request
from sweeper.profilers.kernel_names.filters import kernel_filter
from sweeper.profilers.registry import PROFILERS
from tests import tools
from tests.corpus import CORPUS, needs_corpus

# Each kernel is marked with the label by which the tests know it.
SOURCE = r"""
#define KERNEL(label) __attribute__((used, section(#label)))
struct dim { int x; };
struct k1 {};
enum Mode { fast, exact };
extern "C" KERNEL(plain) void saxpy() {}
KERNEL(matmul) void matmul(const float*, const float*, float*, int) {}
KERNEL(matmul_d) void matmul(const double*, const double*, double*, int) {}
KERNEL(optimized) void matmul_optimized(float**, unsigned long) {}
KERNEL(gather) static void gather(dim, dim*, dim&) {}
KERNEL(regather) void regather() {}
KERNEL(k1) void k1(int) {}
namespace { KERNEL(fill) void fill(char*) {} }
template <class T> void im2col(const T*, T*) {}
template KERNEL(im2col_f) void im2col<float>(const float*, float*);
template KERNEL(im2col_d) void im2col<double>(const double*, double*);
template <int N, bool B, Mode M> void blur() {}
template KERNEL(blur3) void blur<3, true, fast>();
template KERNEL(blur13) void blur<13, true, fast>();
template KERNEL(blur_minus) void blur<-3, false, exact>();
template <class... T> void pack(T...) {}
template KERNEL(pack) void pack<int, float*, float*>(int, float*, float*);
namespace net {
KERNEL(softmax) void softmax(float*, int) {}
KERNEL(backward) void softmax_backward(float*, int) {}
KERNEL(int8) void matmulInt8Kernel(char*) {}
template <class T> void wrap() {}
template KERNEL(wrap) void wrap<struct k1>();
namespace inner {
template <class T> struct Add {};
template <class T> struct Mul {};
template <int N, class F, class G> void each(int, F, G) {}
template KERNEL(add) void each<4, Add<float>, Add<int>>(int, Add<float>, Add<int>);
template KERNEL(mul) void each<4, Mul<float>, Mul<float>>(int, Mul<float>, Mul<float>);
}}
namespace other { KERNEL(other) void softmax(float*, int) {} }
"""
both_profilers = pytest.mark.parametrize("profiler", ["nvprof", "ncu"])


def output_of(*command, text):
    return subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout


@pytest.fixture(scope="module")
def kernels():
    """By label, each kernel's mangled and printed name."""
    assembly = output_of(tools.program("g++"), "-S", "-xc++", "-", "-o-", text=SOURCE)
    mangled = dict(re.findall(r"\.section\t(\w+),.*?^(\w+):", assembly, re.DOTALL | re.MULTILINE))
    printed = output_of(tools.program("c++filt"), text="\n".join(mangled.values())).splitlines()
    assert len(mangled) == SOURCE.count("KERNEL(") - 1
    return dict(zip(mangled, zip(mangled.values(), printed)))


def command(profiler, scope):
    request = Request(Mode.METRICS, ("m",), (), scope, "")
    return PROFILERS[profiler](Tool(profiler)).command(request)


def profiled(profiler, scope, kernels):
    """The labels of those that the profiler takes, by the names that it really sees."""
    words = command(profiler, scope)
    options = list(zip(words, words[1:]))
    if profiler == "nvprof":
        paths = [value.split(":") for flag, value in options if flag == "--kernels"]
        patterns, base = [name[:4095] for _, _, name, _ in paths], "mangled"
    else:
        assert words.count("--kernel-name-base") <= 1
        patterns = [dict(options)["--kernel-name"][len("regex:") :]]
        base = dict(options).get("--kernel-name-base", "function")
    seen = {
        label: {"mangled": mangled, "demangled": printed}.get(base) or function_name(printed)
        for label, (mangled, printed) in kernels.items()
    }
    return {label for label in seen if any(re.search(each, seen[label]) for each in patterns)}


@both_profilers
@pytest.mark.parametrize(
    ("typed", "labels"),
    [
        ("softmax", "softmax backward other"),
        ("net::softmax", "softmax backward"),
        (r"net\:\:softmax$", "softmax"),
        ("^net::(softmax|wrap)$", "softmax wrap"),
        ("net::.*ward", "backward"),
        ("inner::*", "add mul"),
        ("(?<!re)gather", "gather"),
        ("^gather", "gather"),
        ("gather$", "gather regather"),
        (r"\bgather\b", "gather"),
        ("^(?:saxpy|matmul_optimized|fill)$", "plain optimized fill"),
        ("^softmax$|im2", "softmax other im2col_f im2col_d"),
        ("^im[0-9]col$", "im2col_f im2col_d"),
        ("(?i)SAXPY|^Regather", "plain regather"),
        ("^(?!m|s|[b-k]|wrap|pack)", "regather"),
        (r"softmax\(", "softmax other"),
        ("im2col<float>", "im2col_f"),
        ("col<(double|int)>", "im2col_d"),
        ("im2col<.*>", "im2col_f im2col_d"),
        (r"blur<\d+", "blur3 blur13 blur_minus"),
        (r"^void\s+im2col", "im2col_f im2col_d"),
        ("void im2col<...>(...)", "im2col_f im2col_d"),
        ("net::softmax(...)", "softmax"),
        ("gather(...)", "gather"),
        ("void im2col<float>(float const *, float*)", "im2col_f"),
        ("void im2col<double>(const T1 *, T1 *)", "im2col_d"),
        ("void blur<int=3, bool=1, Mode=0>(void)", "blur3"),
        ("void blur<(int)-3, (bool)0, (Mode)1>()", "blur_minus"),
        ("matmul(const float *, const float *, float *, int) [117]", "matmul"),
        ("<unnamed>::fill(char *)|regather()", "fill regather"),
        ("(anonymous namespace)::fill", "fill"),
        ("void net::each<4, inner::Add<float>, inner::Add<int>>(int, T2, T3)", "add"),
        ("void net::inner::each<4, net::inner::Mul<float>, net::in…oat> >(int)", "mul"),
        ("net::softmax_back…", "backward"),
        ("matmul(_optimized)", "optimized"),
        ("_Z8regatherv", "regather"),
    ],
)
def test_what_people_type(profiler, typed, labels, kernels):
    assert profiled(profiler, Scope(kernel_filter(typed)), kernels) == set(labels.split())


@both_profilers
@pytest.mark.parametrize("quoted", [str, re.escape])
def test_each_printed_name_takes_its_own_kernel_alone(profiler, quoted, kernels):
    for label, (_, printed) in kernels.items():
        assert profiled(profiler, Scope(kernel_filter(quoted(printed))), kernels) == {label}


@both_profilers
@pytest.mark.parametrize("base", [(), ("--kernel-name-base", "demangled")])
def test_narrowing_takes_one_function_alone(profiler, base, kernels):
    scope = Scope(launch_count=9, profiler_args=base if profiler == "ncu" else ())
    filters = KernelFilters(profiler, scope, {printed: 1 for _, printed in kernels.values()})
    for name in filters.names:
        own = {label for label, (_, printed) in kernels.items() if function_name(printed) == name}
        assert profiled(profiler, filters.only([name]), kernels) == own


@both_profilers
def test_narrowing_keeps_to_the_instances_that_the_sweep_took(profiler, kernels):
    taken = {kernels[label][1]: 1 for label in ("im2col_f", "softmax")}
    filters = KernelFilters(profiler, Scope("im2col<float>|net::softmax$"), taken)
    assert profiled(profiler, filters.only(["im2col"]), kernels) == {"im2col_f"}


def test_a_filter_for_a_base_of_your_own_is_left_as_it_is():
    scope = Scope("net::.*<float", profiler_args=("--kernel-name-base=demangled",))
    assert "regex:net::.*<float" in command("ncu", scope)


def test_a_filter_too_long_for_nvprof_is_given_in_parts():
    names = [f"kernel_number_{number}" for number in range(400)]
    many = {name: (f"_Z{len(name)}{name}v", f"{name}()") for name in names}
    scope = Scope(f"^({'|'.join(names[1:])})$")
    assert profiled("nvprof", scope, many) == set(names[1:])
    with pytest.raises(InputError, match="too long"):
        command("nvprof", Scope(f"({'|'.join(names)})+"))


@pytest.mark.parametrize("typed", ["(", "a|*b", "[a", "k(int)|b{2}{3}"])
def test_what_is_neither_a_name_nor_a_regex_is_refused(typed):
    with pytest.raises(ValueError, match="no regular expression"):
        kernel_filter(typed)


@needs_corpus
@both_profilers
def test_the_names_of_a_real_orins_trace_find_their_kernels(profiler):
    query = """SELECT DISTINCT m.value, d.value FROM CUPTI_ACTIVITY_KIND_KERNEL
        JOIN StringIds m ON m.id = mangledName JOIN StringIds d ON d.id = demangledName"""
    trace = CORPUS / "nsys" / "orin-nano-tensorrt.sqlite"
    with closing(sqlite3.connect(f"file:{trace}?immutable=1", uri=True)) as database:
        real = dict(enumerate(database.execute(query)))
    assert len(real) > 20
    for label, (_, printed) in real.items():
        assert label in profiled(profiler, Scope(kernel_filter(printed)), real)
