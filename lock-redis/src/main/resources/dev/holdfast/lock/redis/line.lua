-- One key's line. The files of the transitions follow this one, and batch.lua runs them.
--
-- hold     string      the exclusive holder's claim, which expires with the key
-- line     sorted set  ids: readers and permit holders at minus their expiry, waiters at their place, from 1
-- claims   hash        the claims of those ids, and under "left" the ids whose joins must not land any more
-- counter  string      the highest token given out in this bucket of keys
--
-- Times are milliseconds. Tokens stay text, since Lua would round them to 14 digits.
-- A full server refuses a script whose first write needs memory, so leaving and renewing begin with one that does not.
local hold, line, claims, counter
local channels, lease, waitingLease = ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3])
local clock = redis.call('TIME')
local micros = clock[1] * 1000000 + clock[2]
local now = math.floor(micros / 1000)
local TOKEN_BLOCK, LEFT_IF_JUST_HEARD = 64, 2000
local transitions = {}

local function encode(claim)
  return string.format('1 %s %s %d %s %d %d %d ', claim.id, claim.mode, claim.limit, claim.token,
    claim.since, claim.expiry, claim.keptUntil) .. claim.owner
end

local function decode(text)
  if not text then return nil end
  local id, mode, limit, token, since, expiry, keptUntil, owner =
    string.match(text, '^1 (%S+) (%a) (%d+) (%d+) (%d+) (%d+) (%d+) (.*)$')
  if not id then error('a claim is not in format 1') end
  return {id = id, mode = mode, limit = tonumber(limit), token = token, since = tonumber(since),
    expiry = tonumber(expiry), keptUntil = tonumber(keptUntil), owner = owner}
end

local function isGranted(claim)
  return claim.token ~= '0'
end

local function isInHold(claim)
  return claim.mode == 'x' and isGranted(claim)
end

local function keepFor(key, millis)
  if redis.call('PTTL', key) < millis then redis.call('PEXPIRE', key, millis) end
end

local function save(claim)
  if isInHold(claim) then
    redis.call('SET', hold, encode(claim), 'PX', claim.expiry - now)
    return
  end
  redis.call('HSET', claims, claim.id, encode(claim))
  if isGranted(claim) then redis.call('ZADD', line, -claim.expiry, claim.id) end
  keepFor(claims, claim.expiry - now)
  keepFor(line, claim.expiry - now)
end

local function unlist(id)
  redis.call('ZREM', line, id)
  redis.call('HDEL', claims, id)
end

local function remove(claim)
  if isInHold(claim) then redis.call('DEL', hold) else unlist(claim.id) end
end

local function find(id)
  local holder = decode(redis.call('GET', hold))
  if holder and holder.id == id then return holder end
  local claim = redis.call('ZSCORE', line, id) and decode(redis.call('HGET', claims, id))
  return claim and claim.expiry > now and claim
end

-- The reader or permit holder that expires first.
local function firstSharer()
  local id = redis.call('ZREVRANGEBYSCORE', line, '(0', '-inf', 'LIMIT', 0, 1)[1]
  return id, id and decode(redis.call('HGET', claims, id))
end

-- Whether a claim is granted when no waiter is ahead of it.
local function admits(claim)
  if redis.call('EXISTS', hold) == 1 then return false end
  local id, sharer = firstSharer()
  return not id or (sharer and sharer.mode == claim.mode and redis.call('ZCOUNT', line, '-inf', '(0') < claim.limit)
end

-- Follows the clock, so that tokens rise even after the server has lost its data.
local clockToken, clockBlockEnd = string.format('%d', micros), string.format('%d', micros + TOKEN_BLOCK - 1)
local function nextToken(mode)
  local last = tonumber(redis.call('GET', counter) or 0)
  if last < micros then
    redis.call('SET', counter, mode == 'x' and clockBlockEnd or clockToken)
    return clockToken
  end
  local token = last + 1
  redis.call('SET', counter, string.format('%d', mode == 'x' and token + TOKEN_BLOCK - 1 or token))
  return string.format('%d', token)
end

-- A grant keeps the waiter's expiry, so that a dead one costs little. An id that ends in "+" and a number asks for that
-- much more, and gets it if its client has just been heard from and still listens. Messages are for speed only, so a
-- refusal must not undo anything.
local function handOver(claim)
  local channel = channels .. string.match(claim.id, '^[^.]*')
  local more = tonumber(string.match(claim.id, '%+(%d+)$') or 0)
  local extends = more > 0 and claim.expiry - now >= LEFT_IF_JUST_HEARD
    and (tonumber(redis.pcall('PUBLISH', channel, '')) or 0) > 0
  claim.token, claim.since = nextToken(claim.mode), now
  if extends then claim.expiry = claim.expiry + more end
  save(claim)
  redis.pcall('PUBLISH', channel, claim.id .. ' ' .. claim.token .. (extends and ' +' or ''))
end

-- Drops expired claims, and hands the key to the waiters that it admits.
local function advance()
  if redis.call('EXISTS', line) == 0 then return end
  for _, id in ipairs(redis.call('ZRANGEBYSCORE', line, -now, '(0')) do unlist(id) end
  while true do
    local id = redis.call('ZRANGEBYSCORE', line, 1, '+inf', 'LIMIT', 0, 1)[1]
    if not id then return end
    local claim = decode(redis.call('HGET', claims, id))
    local live = claim and claim.expiry > now
    if live and not admits(claim) then return end
    unlist(id)
    if live then
      handOver(claim)
      if claim.mode == 'x' then return end
    end
  end
end

-- Gives a claim its lease from now. An expiry only grows.
local function prolong(claim, minimum)
  if isGranted(claim) and claim.keptUntil == 0 and minimum > 0 then claim.keptUntil = now + minimum end
  claim.expiry = math.max(claim.expiry, claim.keptUntil, now + (isGranted(claim) and lease or waitingLease))
end

-- Tells a claim that is not granted what is ahead of it.
local function blocked(word, listedAhead)
  local exclusive = decode(redis.call('GET', hold))
  local holder = exclusive or select(2, firstSharer())
  return string.format('%s %s %d %d ', word, redis.call('GET', counter) or '0', listedAhead + (exclusive and 1 or 0), now)
    .. (holder and encode(holder) or '')
end

local function standing(claim)
  return isGranted(claim) and 'granted ' .. claim.token or blocked('waiting', redis.call('ZRANK', line, claim.id))
end
