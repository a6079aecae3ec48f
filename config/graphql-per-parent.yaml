# yaml-language-server: $schema=syncd.schema.json
#
# A GraphQL query for each parent: the releases of each repository of a GitHub organization. Put yours in the URL.
#
#   export GITHUB_TOKEN=...
#   syncd refresh -c config/graphql-per-parent.yaml
#   syncd query -c config/graphql-per-parent.yaml repository 'select=name,releases(tag,published)'

store: releases.db
socket: releases.sock

x-github: &github
  every: 1h
  auth: {bearer: {env: GITHUB_TOKEN}}

entities:
  owner:
    key: id
    attributes: {id: integer, login: text}

  repository:
    key: id
    attributes: {id: integer, name: text}
    relationships:
      owner: {to: owner}
      releases: {to: release, many: true, inverse: repository, delete: cascade}

  release:
    key: [repository, tag]
    attributes: {tag: text, published: timestamp}
    relationships:
      repository: {to: repository}

feeds:
  repositories:
    <<: *github
    url: https://api.github.com/orgs/ORGANIZATION/repos
    entity: repository

  releases:
    <<: *github
    for_each: repository
    url: https://api.github.com/graphql
    method: POST
    body:
      # The first page has no token yet, so its request has no `after`.
      variables: {owner: "{$parent.owner.login}", name: "{$parent.name}", after: "{$page}"}
      query: |
        query ($owner: String!, $name: String!, $after: String) {
          repository(owner: $owner, name: $name) {
            releases(first: 100, after: $after) {
              pageInfo { hasNextPage endCursor }
              nodes { tagName publishedAt }
            }
          }
        }
    responses:                    # GraphQL reports these with status 200
      - {when: {"errors[*].type": RATE_LIMITED}, then: retry}
      - {when: {"errors[*].type": NOT_FOUND}, then: empty}
    error: errors
    paginate:
      style: cursor
      path: data.repository.releases.pageInfo.endCursor
      has_more: data.repository.releases.pageInfo.hasNextPage
    entity: release
    records: data.repository.releases.nodes
    map: {repository: $parent.id, tag: tagName, published: publishedAt}
