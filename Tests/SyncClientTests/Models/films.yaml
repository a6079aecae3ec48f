entities:
  studio:
    key: id
    attributes: {id: integer, name: text, founded: date}
    relationships:
      films: {to: film, many: true, inverse: studio}
      owner: {to: studio, inverse: subsidiaries}
      subsidiaries: {to: studio, many: true}
  film:
    key: id
    attributes:
      id: text
      title: text
      year: {type: integer, required: true}
      score: real
      rating: {type: enum, values: [G, PG, PG-13]}
      released: timestamp
      animated: boolean
      extra: json
    relationships:
      studio: {to: studio}
      characters: {to: character, many: true, ordered: true, inverse: films}
      reviews: {to: review, many: true, inverse: film, delete: cascade}
  character:
    key: name
    attributes: {name: text, voice: text}
    relationships:
      films: {to: film, many: true}
      studios: {derived: films.studio}
  review:
    key: [film, position]
    attributes: {position: integer, stars: integer}
    relationships:
      film: {to: film, required: true}

feeds:
  catalogue:
    url: feed.json
    every: 1d
    load:
      - {entity: studio, records: studios}
      - {entity: character, records: characters}
      - {entity: film, records: films, map: {released: {format: epoch_us}}}
      - {entity: review, records: reviews}
