"""`pdsdk mri`: prepare scans, train the staging network, and stage with it."""

from __future__ import annotations

import argparse

from pdcli import mri_prepare, mri_stage, mri_train, mri_worker, options
from pdsdk.extras import needs


def configure(parser: argparse.ArgumentParser) -> None:
    action = options.add_actions(parser)
    for module in (mri_prepare, mri_train, mri_stage, mri_worker):
        module.configure(action)


def run(args: argparse.Namespace) -> int:
    with needs("mri", "MRI staging", "deepbet"):
        return int(args.act(args) or 0)
