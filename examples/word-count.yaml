# The words that a text uses more than once. For another text: --source lines=- < FILE
sources:
  lines:
    read: data/notice.txt
    format: text
streams:
  words:
    from: lines
    steps:
      - flat_map: split(regexp_replace(lower(line), '[^\pL]+', ' ', 'g'), ' ')
        as: word
      - filter: word <> ''
      - key_by: word
      - aggregate:
          word: $key
          uses: count(*)
      - filter: uses > 1
      - final
sinks:
  out: {from: words, write: "-", format: csv}
