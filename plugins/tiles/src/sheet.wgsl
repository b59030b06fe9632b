// Draws the tiles of one sheet in one chunk. `drawing.rs` has the other side.

#parameters rekindle_tiles::TileSheet

const TRANSPARENT = true;

struct TileSheet {
    numbers: vec2u,
    tile_size: vec2u,
    columns: u32,
    margin: u32,
    spacing: u32,
    frame_count: u32,
    frames: array<vec4u, 256>,
}

var<uniform> tiles: TileSheet;
var cells: texture_2d<f32>;
var sheet: texture_2d<f32>;

fn bits_at(cell: vec2u) -> u32 {
    let bytes = bytes_at(cells, cell);
    return bytes.r | (bytes.g << 8) | (bytes.b << 16);
}

fn shown_now(tile: u32) -> u32 {
    let now = u32(game_time() * 1000.0);
    for (var at = 0u; at < tiles.frame_count; at++) {
        let frame = tiles.frames[at];
        if frame.x == tile && now % frame.w < frame.z {
            return frame.y;
        }
    }
    return tile;
}

fn surface(in: Surface) -> Surface {
    let size = vec2f(textureDimensions(cells));
    let cell = clamp(floor(in.uv * size), vec2(0.0), size - 1.0);
    let bits = bits_at(vec2u(cell));
    let number = bits & 0x1fffff;
    if number == 0 || number < tiles.numbers.x || number >= tiles.numbers.y {
        discard;
    }
    var within = in.uv * size - cell;
    within = select(within, 1.0 - within, (vec2(bits) & vec2(1u << 23, 1u << 22)) != vec2(0u));
    within = select(within, within.yx, (bits & (1u << 21)) != 0);

    let tile = shown_now(number - tiles.numbers.x);
    let corner = vec2(tile % tiles.columns, tile / tiles.columns) * (tiles.tile_size + tiles.spacing) + tiles.margin;
    // Keeping half a pixel within the tile keeps its neighbours on the sheet out.
    let pixels = vec2f(tiles.tile_size);
    let at = vec2f(corner) + clamp(within * pixels, vec2(0.5), pixels - 0.5);
    let color = textureSampleLevel(sheet, material_sampler, at / vec2f(textureDimensions(sheet)), 0.0);

    var out = in;
    out.color *= vec4(color.rgb / max(color.a, 1e-4), color.a);
    return out;
}
