"""The one place where failures become messages and exit codes."""

import atexit
import gc
import io
import os
import signal
import sys
import threading
from concurrent.futures import Future, wait
from contextvars import copy_context
from typing import Any

import click

from recsys_cli.results.interrupts import CLEANUPS
from recsys_cli.support.errors import InputError, RecsysError

BAD_INPUT, FAILED, INTERRUPTED = 2, 1, 130


class GuardedGroup(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        """The command runs in a thread, so Ctrl-C is heard even while a long call holds it."""
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="replace")
        # The libraries hold many objects, and scanning them slows the start and the exit.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
        outcome: Future[Any] = Future()
        command = super().invoke

        def work() -> None:
            try:
                outcome.set_result(command(ctx))
            except BaseException as error:
                outcome.set_exception(error)

        try:
            threading.Thread(target=copy_context().run, args=(work,), daemon=True).start()
            while not outcome.done():
                wait([outcome], timeout=0.1)
            return outcome.result()
        except KeyboardInterrupt:
            _leave_at_once()
        except BrokenPipeError:
            raise
        except (RecsysError, OSError, MemoryError) as error:
            click.echo(f"Error: {_message(error)}", err=True)
            ctx.exit(BAD_INPUT if isinstance(error, InputError) else FAILED)


def _message(error: BaseException) -> str:
    if isinstance(error, RecsysError):
        return str(error)
    cause = "Out of memory" if isinstance(error, MemoryError) else str(error)
    return f"{cause}. Earlier results are unchanged; mend that and run the same command again."


def _leave_at_once() -> None:
    """Everything on disk is safe against a kill, so no thread need be waited for."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.write(2, b"\nInterrupted. The same command goes on from here.\n")
    for cleanup in CLEANUPS:
        cleanup()
    os._exit(INTERRUPTED)
