-- For wrk: uses of 10,000 cards in turn. Its last line is the requests, microseconds, errors, p50 and p99.
local uses, last = {}, 0

function init()
    for card = 1, 10000 do
        local body = string.format('{"card":%d,"amount":12.50}', card)
        uses[card] = wrk.format("POST", nil, {["Content-Type"] = "application/json"}, body)
    end
end

function request()
    last = last % #uses + 1
    return uses[last]
end

function done(summary, latency)
    local errors = 0
    for _, count in pairs(summary.errors) do errors = errors + count end
    print(string.format("%d %d %d %d %d", summary.requests, summary.duration, errors, latency:percentile(50), latency:percentile(99)))
end
