# Copy to .gitlab-ci.yml, with flatlite as a submodule in third_party/flatlite.
convert-models:
  image: debian:12
  variables:
    GIT_SUBMODULE_STRATEGY: normal
    MANIFEST: examples/ci/flatlite.toml
  cache:
    key: flatlite
    paths: [.flatlite]
    when: always
  script:
    # An image that has flatlite skips the build, and so does a warm cache.
    - command -v flatlite || third_party/flatlite/action/install.sh .flatlite
    - PATH="$PATH:$PWD/.flatlite" flatlite build --summary models.md -- "$MANIFEST"
  artifacts:
    when: always
    paths: [examples/ci/out, models.md]
