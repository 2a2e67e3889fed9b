"""Hands work to the main thread, the only one that may touch the project and the windows."""

from collections.abc import Callable

from qgis.PyQt.QtCore import QCoreApplication, QObject, pyqtSignal, pyqtSlot


class _Courier(QObject):
    """An object of the main thread, to which Qt delivers signals from any other."""

    sent = pyqtSignal(object)

    def __init__(self) -> None:
        super().__init__()
        if application := QCoreApplication.instance():
            self.moveToThread(application.thread())
        self.sent.connect(self._call)

    @pyqtSlot(object)
    def _call(self, job: Callable[[], None]) -> None:
        job()


_COURIER = _Courier()


def on_main_thread(job: Callable[[], None]) -> None:
    """Do a job now if this is the main thread, and otherwise as soon as that is free.

    `postProcessAlgorithm` will not do: a model calls it on the model's own thread.
    """
    _COURIER.sent.emit(job)
