# yaml-language-server: $schema=syncd.schema.json
#
# A GraphQL connection: the repositories of a GitHub organization. Put yours in `login`.
#
#   export GITHUB_TOKEN=...
#   syncd refresh -c config/graphql.yaml
#   syncd query -c config/graphql.yaml repository 'select=name,stars,topics(name)' order=stars.desc

store: graphql.db
socket: graphql.sock

entities:
  repository:
    key: id
    attributes: {id: text, name: text, stars: integer, language: text, pushed_at: timestamp}
    relationships:
      topics: {to: topic, many: true, orphans: delete}

  topic:
    key: name
    attributes: {name: text}
    relationships:
      repositories: {to: repository, many: true}

feeds:
  repositories:
    url: https://api.github.com/graphql
    every: 1h
    auth: {bearer: {env: GITHUB_TOKEN}}
    method: POST
    body:
      variables: {login: ORGANIZATION}
      query: |
        query ($login: String!, $after: String) {
          organization(login: $login) {
            repositories(first: 100, after: $after) {
              totalCount
              pageInfo { hasNextPage endCursor }
              nodes {
                id name stargazerCount pushedAt
                primaryLanguage { name }
                repositoryTopics(first: 20) { nodes { topic { name } } }
              }
            }
          }
        }
    error: errors                 # GraphQL reports a failure with status 200
    paginate:
      style: cursor
      path: data.organization.repositories.pageInfo.endCursor
      has_more: data.organization.repositories.pageInfo.hasNextPage
      total: data.organization.repositories.totalCount
      body_param: variables.after
    entity: repository
    records: data.organization.repositories.nodes
    map:
      stars: stargazerCount
      language: primaryLanguage.name
      pushed_at: pushedAt
      topics: repositoryTopics.nodes[*].topic
