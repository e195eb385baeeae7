# shellcheck shell=bash
# Makes an environment with no download, activates it by name, and runs a program from it.
set -exo pipefail

micromamba create --yes --offline --no-rc --name trial
folder=$MAMBA_ROOT_PREFIX/envs/trial
[[ $folder == "$HOME"/micromamba/* && -d $folder/conda-meta ]]
install -D "$(type -P printenv)" "$folder/bin/printenv"

micromamba activate trial
[[ $(type -P printenv) == "$folder/bin/printenv" && $(printenv CONDA_PREFIX) == "$folder" ]]
micromamba deactivate
[[ $(type -P printenv) != "$folder"/* ]]
