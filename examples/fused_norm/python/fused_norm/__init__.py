"""The functions in src/lib.rs, whose Python the build writes."""

from ._generated import *
