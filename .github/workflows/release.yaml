# See "Making a release" in docs/install.md.
name: Release
on:
  push:
    tags: ["v[0-9]*"]
permissions:
  contents: read

jobs:
  build:
    uses: ./.github/workflows/ci.yaml

  publish:
    needs: build
    # It comes with skopeo, helm, jq and gh.
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    permissions:
      contents: write
      packages: write
    env:
      TAG: ${{ github.ref_name }}
      REGISTRY: ghcr.io/${{ github.repository_owner }}
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          pattern: agentmon-*
          path: build/parts
      - name: Refuse to replace a published version
        run: if gh release view "$TAG"; then exit 1; fi
      - run: make release
      - run: |
          skopeo login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          helm registry login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
        shell: bash
      - run: make publish
      - run: gh release create "$TAG" --verify-tag --title "agentmon ${TAG#v}" --notes-file build/release/notes.md build/release/files/*
