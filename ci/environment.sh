# Sourced from the repository's root: builds the test environment if it is missing or out of date,
# and puts it first on the PATH.

conda_tool=$(type -P micromamba || type -P mamba || type -P conda || echo "${MAMBA_EXE:-${CONDA_EXE:-}}")
if [[ $conda_tool ]]; then
  environment=$PWD/.env-conda
elif [[ ${CI:-} == true ]]; then
  echo "Under CI=true the tests must run R, and installing it needs micromamba, mamba or conda." >&2
  exit 1
else
  environment=$PWD/.env-venv
  echo "No micromamba, mamba or conda: using a plain virtual environment, and answers recorded from R."
fi

recipe=$(cat ci/environment.yml pyproject.toml | cksum)
if [[ $(cat "$environment/recipe" 2>/dev/null) != "$recipe" ]]; then
  echo "Building $environment"
  rm -rf "$environment"
  if [[ $conda_tool ]]; then
    "$conda_tool" env create --yes --quiet --prefix "$environment" --file ci/environment.yml
  else
    python3 -m venv "$environment"
  fi
  "$environment/bin/python" -m pip install --quiet --disable-pip-version-check --editable ".[dev]"
  echo "$recipe" >"$environment/recipe"
fi

export PATH=$environment/bin:$PATH
unset R_HOME # It would point rpy2 at another R than the pinned one.
