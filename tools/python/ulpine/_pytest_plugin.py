"""The plug-in that pytest finds once ulpine is installed."""

import secrets
from collections.abc import Generator
from typing import Any

import pytest

from ulpine import _session

_MOST_ROWS = 25


def _seed(text: str) -> int:
    seed = secrets.randbits(32) if text == "fresh" else int(text)
    if not 0 <= seed < 2**64:
        raise ValueError(text)
    return seed


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("ulpine")
    group.addoption(
        "--ulpine-effort",
        choices=["quick", "normal", "thorough"],
        default="normal",
        help="how many cases ulpine.check runs, where a test does not say",
    )
    group.addoption(
        "--ulpine-seed",
        type=_seed,
        default=_session.Session.seed,
        metavar="N",
        help="a number or 'fresh': the seed of ulpine.check, where a test does not say",
    )
    group.addoption(
        "--ulpine-failures",
        default="ulpine-failures",
        metavar="DIR",
        help="where replay files go; empty for none",
    )


class _Margins:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._pending: list[_session.Margin] = []
        self._rows: list[tuple[str, _session.Margin]] = []
        # The workers of pytest-xdist read the command line again, and have to agree on "fresh".
        seed = getattr(config, "workerinput", {}).get("ulpine_seed", config.option.ulpine_seed)
        effort, failures = config.option.ulpine_effort, config.option.ulpine_failures or None
        self.session = _session.Session(effort, seed, failures, self._pending.append, self._say)

    def _say(self, text: str) -> None:
        capture: Any = self._config.pluginmanager.get_plugin("capturemanager")
        terminal: Any = self._config.pluginmanager.get_plugin("terminalreporter")
        if capture is not None and terminal is not None:
            with capture.global_and_fixture_disabled():
                terminal.write(f"\n{text}", flush=True)

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput["ulpine_seed"] = self.session.seed

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self) -> Generator[None, Any, Any]:
        report = yield
        report.ulpine_margins = [[*margin] for margin in self._pending]
        self._pending.clear()
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        margins = getattr(report, "ulpine_margins", [])
        self._rows += [(report.nodeid, _session.Margin(*margin)) for margin in margins]

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if not self._rows:
            return
        rows = sorted(self._rows, key=lambda row: (row[1].verdict == "pass", -row[1].of_limit))
        shown = rows if self._config.get_verbosity() > 0 else rows[:_MOST_ROWS]
        terminalreporter.section(f"ulpine: {self.session.effort} effort, seed {self.session.seed}")
        terminalreporter.line(f"{'verdict':<11}{'of limit':>9}{'resolution':>12}  op, test")
        for test, (op, type, verdict, of_limit, resolution) in shown:
            figures = f"{of_limit:>9.3g}{'' if resolution is None else f'{resolution:.1e}':>12}"
            terminalreporter.line(f"{verdict:<11}{figures}  {f'{op} {type}'.strip()}, {test}")
        if len(shown) < len(rows):
            terminalreporter.line(f"and {len(rows) - len(shown)} with more room; -v lists them")


def pytest_configure(config: pytest.Config) -> None:
    margins, outer = _Margins(config), _session.current
    config.pluginmanager.register(margins)
    _session.current = margins.session
    config.add_cleanup(lambda: setattr(_session, "current", outer))
