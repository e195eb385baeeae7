"""The parts of a package's `_generated` folder that are the same in every package. This file is not one."""
