-- Sends the requests of a file in rounds. Each is a format whose %s are filled with the round's number, which
-- makes its visitor, id and address new. The number has three digits, so Content-Length holds.
local formats, at, round = {}, 0, 100

function init(args)
  round = tonumber(args[2])
  for line in io.lines(args[1]) do
    formats[#formats + 1] = (line:gsub("\t", "\r\n"))
  end
end

function request()
  at = at + 1
  if at > #formats then at, round = 1, round + 1 end
  return formats[at]:format(round, round, round, round)
end

function done(summary, latency)
  local errors = summary.errors
  io.write(string.format("\n%d %d %d %d\n", summary.requests, summary.duration, latency:percentile(99),
    errors.status + errors.timeout + errors.connect + errors.read + errors.write))
end
