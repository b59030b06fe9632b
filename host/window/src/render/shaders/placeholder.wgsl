// Stands in for a shader that has never been good.

fn surface(in: Surface) -> Surface {
    var out = in;
    let cell = vec2i(floor(in.uv * 4.0));
    out.color = select(vec4(1.0, 0.0, 1.0, 1.0), vec4(0.014, 0.014, 0.014, 1.0), ((cell.x + cell.y) & 1) == 1);
    out.lit = false;
    return out;
}
