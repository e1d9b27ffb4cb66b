-- Share a page's width among a table's columns. Widths are in characters of table text.
local PAGE, COLUMN, PADDING, BROADER_FONT, BOLD = 104, 54, 2.2, 1.25, 1.08
local LONGEST_WORD, KEPT_WHOLE, READABLE_LINE, LINES_ON_A_PAGE = 22, 22, 36, 34
-- Word files are read with whatever font is at hand, so their numbers get more of the room.
if FORMAT == "docx" then READABLE_LINE = 20 end
-- The PDF is set in our own font, so a column of long text gets the room first.
if FORMAT == "typst" then READABLE_LINE = 70 end
-- Text of more than LONG_TEXT needs a column of at least NARROWEST_LINE.
local LONG_TEXT, NARROWEST_LINE = 60, 28
local columns = { LONGEST_WORD = LONGEST_WORD }

function columns.rows(grid)
  local rows = grid.head.rows:clone()
  for _, body in ipairs(grid.bodies) do rows:extend(body.body) end
  return rows
end

local function width_of(text)
  local _, broad = text:gsub("[%u%%=<>+mw]", "")
  local _, narrow = text:gsub("[ijlftr.,:; ()%[%]]", "")
  return pandoc.layout.real_length(text) + 0.35 * broad - 0.3 * narrow
end

local function measure(rows, index, headers, is_stacked)
  local least, most, numeric = 1, 1, #rows > headers
  for number, row in ipairs(rows) do
    local text = row.cells[index] and pandoc.utils.stringify(row.cells[index].contents) or ""
    local is_number = not text:gsub("CI", ""):gsub(" to ", ""):gsub("^%S+ = ", ""):match("%a")
    local weight = number > headers and 1 or BOLD
    for word in text:gmatch("%S+") do least = math.max(least, math.min(weight * width_of(word), LONGEST_WORD + 4)) end
    local lines = number <= headers and width_of(text) > LONGEST_WORD + 4 and 1.6 or 1  -- A long heading breaks first.
    most = math.max(most, weight * width_of(text) / lines)
    if number > headers then
      numeric = numeric and is_number
      local may_break = is_stacked and text:match("%d %[.*%]$")
      local is_whole = text:match("%d") and width_of(text) <= KEPT_WHOLE and not may_break
      if is_whole then least = math.max(least, width_of(text)) end
    end
  end
  if is_stacked and numeric then most = least end
  return { least = least + PADDING, most = most + PADDING, numeric = numeric and index > 1 }
end

-- Whether the other columns, even at their narrowest, leave too little for one of long text.
local function is_squeezed(grid)
  local rows, needed, has_text = columns.rows(grid), 0, false
  for index = 1, #grid.colspecs do
    local size = measure(rows, index, #grid.head.rows)
    local is_long = size.most > LONG_TEXT
    needed, has_text = needed + math.max(size.least, is_long and NARROWEST_LINE or 0), has_text or is_long
  end
  return has_text and needed > PAGE
end

-- So that an interval goes under its estimate as a whole.
local function with_limits_joined(words)
  for at = 2, #words do
    local is_lower_limit = words[at - 1].t == "Str" and words[at - 1].text:match("^%[%A*,$")
    if is_lower_limit and words[at].t == "Space" then words[at] = pandoc.Str("\u{a0}") end
  end
  return words
end

-- Sets the columns' shares and alignment, and returns how the table must be set.
function columns.fit(grid)
  local is_stacked = is_squeezed(grid)
  if is_stacked then grid.bodies = grid:walk({ Inlines = with_limits_joined }).bodies end
  local rows, sizes, readable = columns.rows(grid), {}, 0
  for index = 1, #grid.colspecs do
    sizes[index] = measure(rows, index, #grid.head.rows, is_stacked)
    readable = readable + math.max(sizes[index].least, math.min(sizes[index].most, READABLE_LINE))
  end
  -- Where there is room, allow for a reader whose font is broader than ours.
  local margin = math.min(BROADER_FONT, math.max(1, PAGE / readable))
  local least, most = 0, 0
  for _, size in ipairs(sizes) do
    size.least = size.least * margin
    size.most = math.max(size.most, size.least)
    least, most = least + size.least, most + size.most
  end
  local room = math.max(PAGE, least)
  local slack = most <= room and 1 or (room - least) / (most - least)
  local spread = most > COLUMN and room or COLUMN
  local specs, lines = {}, 0
  for index, size in ipairs(sizes) do
    size.width = size.least + slack * (size.most - size.least) + math.max(0, spread - most) / #sizes
    local align = grid.colspecs[index][1]
    if align == "AlignDefault" then
      -- A short text is centred after numbers, which it would otherwise touch.
      local is_cramped = index > 1 and sizes[index - 1].numeric and size.most < 32
      align = size.numeric and "AlignRight" or is_cramped and "AlignCenter" or "AlignLeft"
    end
    specs[index] = { align, size.width / spread }
  end
  grid.colspecs = specs
  for _, row in ipairs(rows) do
    local tallest = 1
    for index, cell in ipairs(row.cells) do
      tallest = math.max(tallest, math.ceil(width_of(pandoc.utils.stringify(cell.contents)) / sizes[index].width))
    end
    lines = lines + tallest
  end
  return {
    wide = most > COLUMN and "yes" or nil,
    long = lines > LINES_ON_A_PAGE and "yes" or nil,
    scale = least > PAGE + 0.01 and string.format("%.2f", math.max(0.55, PAGE / least)) or nil,
  }
end

-- Lets a word that no column could hold break anywhere, and keeps "95% CI" on one line.
function columns.breakable(grid, gap)
  return grid:walk({
    Inlines = function(words)
      for at = 2, #words - 1 do
        local is_level = words[at].t == "Space" and words[at - 1].t == "Str" and words[at - 1].text:match("%%$")
        if is_level and words[at + 1].t == "Str" and words[at + 1].text:match("^CI%]") then words[at] = pandoc.Str("\u{a0}") end
      end
      return words
    end,
    Str = function(word)
      if pandoc.text.len(word.text) <= LONGEST_WORD + 4 then return nil end
      local parts = pandoc.Inlines({})
      for from = 1, pandoc.text.len(word.text), 8 do
        parts:extend({ pandoc.Str(pandoc.text.sub(word.text, from, from + 7)), gap })
      end
      return parts
    end,
  })
end

return columns
