"""Made-up logs in the profilers' formats, and sweeps around them."""

from sweeper.results.discovery import open_sweep
from sweeper.results.importer import ImportSettings, import_logs
from tests.corpus import CORPUS
from tests.sweeps import DEVICE, metric_log

_BANNER = "==100== Profiling application: {}\n==100== Profiling result:\n"


def timing_log(gpu, api=None, workload="./app"):
    """Each side maps a name to (calls, total ns), or to (calls, total ns, longest ns)."""
    lines = ['"Type","Time(%)","Time","Calls","Avg","Min","Max","Name"', ",%,ns,,ns,ns,ns,"]
    for side, rows in (("GPU activities", gpu), ("API calls", api or {})):
        for name, (calls, total, *longest) in rows.items():
            mean = total / calls
            lines.append(
                f'"{side}",1.0,{total},{calls},{mean},{mean},{max([mean, *longest])},{quoted(name)}'
            )
    return _BANNER.format(workload) + "\n".join(lines) + "\n"


def call(name, start, duration, correlation):
    return f"{start},{duration},,,,{quoted(name)},{correlation}"


def work(name, start, duration, correlation, stream=7, size=""):
    return f'{start},{duration},{size},"{DEVICE}","{stream}",{quoted(name)},{correlation}'


def trace_log(*rows):
    """Rows come from `call` and `work`, with times in ns."""
    header = '"Start","Duration","Size","Device","Stream","Name","Correlation_ID"\nns,ns,B,,,,\n'
    return _BANNER.format("./app") + header + "".join(row + "\n" for row in rows)


def counters_log(kernel="k()", device=DEVICE, **values):
    """Each value is the mean of two launches."""
    return metric_log({name: {kernel: value} for name, value in values.items()}, device)


def ncu_log(unit="", **values):
    """One launch. A name's ".sum" is added."""
    head = '"ID","Process ID","Process Name","Host Name","Kernel Name","Context","Stream"'
    names = "".join(f',"{name}.sum"' for name in values)
    units = '"","","","","","",""' + f',"{unit}"' * len(values)
    row = '"0","1","app","host","k()","1","7"' + "".join(f',"{n}"' for n in values.values())
    return f"{head}{names}\n{units}\n{row}\n"


def quoted(text):
    return '"' + text.replace('"', '""') + '"'


def imported(folder, *texts, board=""):
    paths = [folder / f"log{index}.csv" for index in range(len(texts))]
    for path, text in zip(paths, texts):
        path.write_text(text, encoding="utf-8")
    import_logs(paths, folder / "sweep", ImportSettings(board=board))
    return open_sweep(folder / "sweep")


def from_corpus(folder, *names, board=""):
    import_logs([CORPUS / name for name in names], folder / "sweep", ImportSettings(board=board))
    return open_sweep(folder / "sweep")
