name: fourmc
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - -r requirements.txt
# MLflow names the environment by this file's text alone, so `make lock` keeps the lock's checksum here.
# requirements.txt c81ee460be111ded4a190acb827a95d37b05a001bd9c23a6d03c4df974f32990
