"""A plotly figure that zooms by the wheel. plotly keeps that setting in each display, not in the figure."""

from __future__ import annotations

from typing import Any

try:
    import plotly.graph_objects as go
except ImportError as error:
    raise ImportError('Interactive trees need plotly. From a clone: pip install ".[plotly]"') from error

_CONFIG = {"scrollZoom": True, "displayModeBar": True, "displaylogo": False, "responsive": True}
# The figure takes the window's whole height, so the page's own margins would bring a scroll bar.
_FILL_PAGE = "document.body.style.margin = 0; Plotly.Plots.resize('{plot_id}');"


class ZoomableFigure(go.Figure):
    def show(self, *args: Any, **options: Any) -> Any:
        return super().show(*args, **_configured(options))

    def to_html(self, *args: Any, **options: Any) -> Any:
        return super().to_html(*args, **(options if args else _for_page(options)))

    def write_html(self, *args: Any, **options: Any) -> Any:
        return super().write_html(*args, **(options if args[1:] else _for_page(options)))

    def _repr_mimebundle_(self, *args: Any, **options: Any) -> Any:
        return super()._repr_mimebundle_(*args, **_configured(options))

    def _ipython_display_(self) -> None:
        self.show()


def _for_page(options: dict[str, Any]) -> dict[str, Any]:
    return _configured({"post_script": _FILL_PAGE} | options if options.get("full_html", True) else options)


def _configured(options: dict[str, Any]) -> dict[str, Any]:
    return options | {"config": _CONFIG | (options.get("config") or {})}
