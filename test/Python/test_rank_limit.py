"""No pass makes a tensor whose rank is over the limit of 64."""

LABELS = [chr(0x4E00 + number) for number in range(80)]


def test_a_label_is_not_split_beyond_the_limit(tools):
    operand = f"tensor<4x{'?x' * 63}f32>"
    source = f"""
        func.func @main(%x: {operand}) -> tensor<4xf32> {{
          %sums = ein.einsum "{"".join(LABELS[:64])}->{LABELS[0]}" %x : ({operand}) -> tensor<4xf32>
          %split = ein.reshape %sums to [2, 2] : (tensor<4xf32>) -> tensor<2x2xf32>
          %turned = ein.transpose %split axes [1, 0] : (tensor<2x2xf32>) -> tensor<2x2xf32>
          %y = ein.reshape %turned to [4] : (tensor<2x2xf32>) -> tensor<4xf32>
          return %y : tensor<4xf32>
        }}"""
    done = tools.call("my-opt", "--ein-place-copies", input=source)
    assert (done.stderr, done.stdout.count("ein.contiguous")) == ("", 1)


def test_a_path_with_an_intermediate_beyond_the_limit(tools):
    operand, terms = f"tensor<{'?x' * 40}f32>", ["".join(LABELS[:40]), "".join(LABELS[40:])]
    path = "[array<i64: 0, 1>, array<i64: 0, 2>, array<i64: 0, 1>]"
    source = f"""
        func.func @main(%x: {operand}) -> tensor<f32> {{
          %y = ein.einsum "{",".join(terms * 2)}->" %x, %x, %x, %x {{path = {path}}}
              : ({", ".join([operand] * 4)}) -> tensor<f32>
          return %y : tensor<f32>
        }}"""
    done = tools.call("my-opt", "--ein-order-contractions", input=source)
    assert "an intermediate of rank 80 is over the limit of rank 64" in done.stderr
