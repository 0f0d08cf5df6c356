"""Dice of the brain mask against each head's reference.

python benchmarks/mri_preparation.py DATA/mri
"""

from __future__ import annotations

import argparse
from pathlib import Path

import numpy as np
from scipy import ndimage

from pdstaging.preparation.scans import prepare
from pdstaging.preparation.volumes import read_nifti


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds ixi/ and mni152/")
    args = parser.parse_args()
    heads = {
        file: file.with_name(file.name.replace("_T1", "_T1_DLMUSE"))
        for file in sorted(args.folder.glob("ixi/*_T1.nii.gz"))
    } | {args.folder / "mni152/2mm_T1.nii.gz": args.folder / "mni152/2mm_brainmask.nii.gz"}
    print(f"{'head':<28}{'Dice':>6}")
    for head, reference in heads.items():
        scan = prepare(head)
        truth = ndimage.binary_fill_holes(read_nifti(reference).voxels > 0)
        dice = 2 * np.sum(scan.mask & truth) / (scan.mask.sum() + truth.sum())
        print(f"{head.name:<28}{dice:6.3f}", flush=True)


if __name__ == "__main__":
    main()
