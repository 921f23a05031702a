-- Reads, swaps or confirms memos. Each request has one key, a string that holds a stamp, a space and the content.
--
-- read                                        answers the time, and then a space and the string if there is one
-- swap <expected> <not after> <until> <string>  where "-" expects none
-- keep <stamp>                                writes to a record that has the stamp, so that a WAIT can follow
--
-- Times are microseconds.
local clock = redis.call('TIME')
local now = clock[1] * 1000000 + clock[2]

local function run(key, name, terms)
  local stored = redis.call('GET', key)
  if name == 'read' then return string.format('%d', now) .. (stored and ' ' .. stored or '') end
  local stamp = stored and string.match(stored, '^%S*') or '-'
  if name == 'keep' then
    if stamp ~= terms then return 'changed' end
    redis.call('PEXPIRE', key, redis.call('PTTL', key) + 1)
    return 'granted'
  end
  local expected, notAfter, keepUntil, text = string.match(terms, '^(%S+) (%d+) (%d+) (.*)$')
  if stamp ~= expected or now > tonumber(notAfter) then return 'changed' end
  redis.call('SET', key, text, 'PX', string.format('%d', math.max(0, tonumber(keepUntil) - now) / 1000 + 1))
  return 'granted'
end

local replies = {}
for i, key in ipairs(KEYS) do
  local ok, reply = pcall(run, key, string.match(ARGV[i], '^(%a+) ?(.*)$'))
  replies[i] = ok and reply or '!' .. tostring(type(reply) == 'table' and reply.err or reply)
end
return replies
