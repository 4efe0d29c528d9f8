foreach name : ['card_service', 'embedding', 'exactly_once', 'keyed_singletons', 'keys_and_state', 'library_tour', 'remainders', 'store_totals', 'topic_totals']
  executable(name, name + '.cpp', dependencies: keyline_dependency)
endforeach
