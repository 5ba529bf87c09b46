"""Dempster-Shafer masses on an open frame: `ANY` is every class, named yet or not."""

from app.belief.agreement import krippendorff_alpha, masi_distance
from app.belief.combination import Fusion, dempster, largest_pairwise_conflict
from app.belief.decision import heaviest_set, label_of
from app.belief.mass import ANY, EMPTY, VACUOUS, Focal, Mass
from app.belief.uncertainty import discord, nonspecificity

__all__ = [
    "ANY",
    "EMPTY",
    "VACUOUS",
    "Focal",
    "Fusion",
    "Mass",
    "dempster",
    "discord",
    "heaviest_set",
    "krippendorff_alpha",
    "label_of",
    "largest_pairwise_conflict",
    "masi_distance",
    "nonspecificity",
]
