name: fourmc
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - -r requirements.txt
# MLflow names the environment by this file's text alone, so `make lock` keeps the lock's checksum here.
# requirements.txt 5cc9bbec15680ed775b19a6292bd24f428e0c487ea908e345bbb615c5500610b
