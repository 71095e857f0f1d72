(* The numbers that the checker computes with, and what they mean in a real closed field. *)
From Coq Require Import ZArith QArith.
From Bignums Require Import BigQ.
From mathcomp Require Import ssrZ zify.
From Soscert Require Export Vectors.
Set Implicit Arguments.
Unset Strict Implicit.
Local Close Scope Q_scope.
Local Close Scope bigQ_scope.
Local Open Scope ring_scope.

(* Fractions of long integers. The long loops keep to integers, for which these are as quick. *)
Definition number := BigQ.t_.
Declare Scope number_scope.
Delimit Scope number_scope with num.
Bind Scope number_scope with number.
Notation "0" := BigQ.zero : number_scope.
Notation "1" := BigQ.one : number_scope.
Infix "+" := BigQ.add : number_scope.
Infix "*" := BigQ.mul : number_scope.
Notation "- x" := (BigQ.opp x) : number_scope.
Notation "x - y" := (BigQ.add x (BigQ.opp y)) : number_scope.
Notation "x / y" := (BigQ.mul x (BigQ.inv y)) : number_scope.
Definition at_most (x y : number) := if BigQ.compare x y is Gt then false else true.
Infix "<=" := at_most : number_scope.
Notation "x < y" := (~~ at_most y x) : number_scope.
Definition equal (x y : number) := (x <= y)%num && (y <= x)%num.
Definition absolute (x : number) := (if 0 <= x then x else - x)%num.
Definition of_Q (q : Q) : number := if Qden q is xH then BigQ.Qz (BigZ.of_Z (Qnum q)) else BigQ.of_Q q.

(* A quick test that may miss a zero. Most entries of the long vectors are zero. *)
Definition vanishes (x : number) :=
  if x is BigQ.Qz (BigZ.Pos (BigN.N0 word)) then Uint63.is_zero word else false.
Fixpoint inner (x y : seq number) : number :=
  match x, y with
  | a :: x, b :: y => if vanishes a then inner x y else if vanishes b then inner x y else a * b + inner x y
  | _, _ => 0
  end%num.
Definition sum (L : Type) (s : seq L) (f : L -> number) := foldr (fun l total => f l + total)%num 0%num s.

(* The same function, with its first [n] values worked out once. *)
Definition memo (T : Type) n (f : nat -> T) :=
  let table := mkseq f n in fun i => if drop i table is x :: _ then x else f i.
Lemma memoE T n (f : nat -> T) i : memo n f i = f i.
Proof.
rewrite /memo; have [inside | outside] := ltnP i n; last by rewrite drop_oversize ?size_mkseq.
by rewrite (drop_nth (f i)) ?size_mkseq ?nth_mkseq.
Qed.

(* Nothing is proved of these three. Whatever rests on one of them tests its result. *)
Definition floor (x : number) := match x with BigQ.Qz z => z | BigQ.Qq z d => BigZ.div z (BigZ.Pos d) end.
Definition whole_root (x : number) : number := BigQ.Qz (BigZ.succ (BigZ.sqrt (floor x))).
Definition power_of_two (bits : bigZ) : number := BigQ.Qz (BigZ.shiftl BigZ.one bits).

(* An upper bound on the square root. It has 200 bits after the point, which outlasts the cancellation in [distance2]. *)
Definition root_above (x : number) : number :=
  let unit := power_of_two (BigZ.of_Z 200) in
  let guess := (whole_root (x * unit * unit) / unit)%num in
  (if (0 < guess) && (x <= guess * guess) then guess else absolute x + 1)%num.

(* An upper bound on the square of the distance between x / sqrt a and y / sqrt b. *)
Definition distance2 (x : seq number) (a : number) (y : seq number) (b : number) : number :=
  let root := root_above (a * b) in let mixed := inner x y in
  (inner x x / a + inner y y / b - (1 + 1) * mixed * if 0 <= mixed then 1 / root else root / (a * b))%num.

Section Values.
Variable R : rcfType.

Definition integer (z : Z) : R := (int_of_Z z)%:~R.
Definition real (q : Q) : R := (int_of_Z (Qnum q))%:~R / (int_of_Z (Zpos (Qden q)))%:~R.
Definition value (x : number) := locked (real (BigQ.to_Q x)).

Lemma integerD a b : integer (Z.add a b) = integer a + integer b.
Proof. by rewrite -rmorphD; congr (_%:~R); lia. Qed.
Lemma integerM a b : integer (Z.mul a b) = integer a * integer b.
Proof. by rewrite -rmorphM; congr (_%:~R); lia. Qed.
Lemma integerN a : integer (Z.opp a) = - integer a.
Proof. by rewrite -rmorphN; congr (_%:~R); lia. Qed.
Lemma integer_le a b : (integer a <= integer b) = Z.leb a b.
Proof. by rewrite ler_int; lia. Qed.
Lemma positive_gt0 p : 0 < integer (Zpos p).
Proof. by rewrite ltr0z; lia. Qed.
Lemma realE a p : real (Qmake a p) = integer a / integer (Zpos p).
Proof. by []. Qed.
Let nonzero p := lt0r_neq0 (positive_gt0 p).

Lemma real_le p q : (real p <= real q) = Qle_bool p q.
Proof.
case: p q => [a p] [b q]; rewrite !realE ler_pdivr_mulr ?positive_gt0 // mulrAC ler_pdivl_mulr ?positive_gt0 //.
by rewrite -!integerM integer_le.
Qed.
Lemma real_eq p q : Qeq p q -> real p = real q.
Proof. by rewrite /Qeq => E; apply/eqP; rewrite eq_le !real_le /Qle_bool E Z.leb_refl. Qed.

Lemma value_whole z : value (BigQ.Qz z) = integer (BigZ.to_Z z).
Proof. by rewrite /value -lock; apply: divr1. Qed.
Lemma value0 : value 0 = 0.
Proof. exact: value_whole. Qed.
Lemma value1 : value 1 = 1.
Proof. exact: value_whole. Qed.
Lemma valueD x y : value (x + y) = value x + value y.
Proof.
rewrite /value -!lock (real_eq (BigQ.spec_add x y)); case: (BigQ.to_Q x) (BigQ.to_Q y) => [a p] [b q].
by rewrite !realE Pos2Z.inj_mul integerD !integerM /=; field; rewrite !nonzero.
Qed.
Lemma valueM x y : value (x * y) = value x * value y.
Proof.
rewrite /value -!lock (real_eq (BigQ.spec_mul x y)); case: (BigQ.to_Q x) (BigQ.to_Q y) => [a p] [b q].
by rewrite !realE Pos2Z.inj_mul !integerM mulf_div.
Qed.
Lemma valueN x : value (- x) = - value x.
Proof. by rewrite /value -!lock (real_eq (BigQ.spec_opp x)); case: (BigQ.to_Q x) => a p; rewrite !realE integerN mulNr. Qed.
Lemma valueV x : value (BigQ.inv x) = (value x)^-1.
Proof.
rewrite /value -!lock (real_eq (BigQ.spec_inv x)); case: (BigQ.to_Q x) => -[|a|a] p; rewrite !realE ?mul0r ?invr0 // invf_div //.
by cbn [Qden]; rewrite (integerN (Zpos p)) (integerN (Zpos a)) invrN mulrN mulNr.
Qed.
Lemma value_of_Q q : value (of_Q q) = real q.
Proof.
case: q => a [p | p |]; try by rewrite /value -lock (real_eq (BigQ.spec_of_Q _)).
by rewrite value_whole BigZ.spec_of_Z realE divr1.
Qed.
Lemma value_le x y : (x <= y)%num = (value x <= value y).
Proof. by rewrite /value -!lock real_le /at_most BigQ.spec_compare. Qed.
Lemma value_lt x y : (x < y)%num = (value x < value y).
Proof. by rewrite value_le ltNge. Qed.
Lemma value_equal x y : equal x y -> value x = value y.
Proof. by rewrite /equal !value_le -eq_le => /eqP. Qed.
Lemma value_absolute x : value (absolute x) = `|value x|.
Proof. by rewrite /absolute value_le value0; case: ger0P; rewrite ?valueN. Qed.
Lemma value_if (b : bool) x : value (if b then x else 0%num) = b%:R * value x.
Proof. by case: b; rewrite ?mul1r ?mul0r ?value0. Qed.
Definition valueE := (valueD, valueM, valueN, valueV, value0, value1, value_absolute).

Lemma value_vanishes x : vanishes x -> value x = 0.
Proof. by case: x => // -[] // [] // word /Uint63.is_zero_spec ->; apply: value0. Qed.
Lemma inner_cons a b x y : value (inner (a :: x) (b :: y)) = value a * value b + value (inner x y).
Proof.
rewrite [inner _ _]/=; case: ifP => [/value_vanishes -> | _]; first by rewrite mul0r add0r.
by case: ifP => [/value_vanishes -> | _]; rewrite ?valueE // mulr0 add0r.
Qed.
Lemma innerC x y : value (inner x y) = value (inner y x).
Proof. by elim: x y => [|a x IH] [|b y] //; rewrite !inner_cons IH mulrC. Qed.
Lemma inner_nth n x y : (size x <= n)%nat ->
  value (inner x y) = \sum_(k < n) value (nth 0%num x k) * value (nth 0%num y k).
Proof.
elim: x y n => [|a x IH] y n; first by rewrite value0 big1 // => k _; rewrite nth_nil value0 mul0r.
case: y => [_ | b y]; first by rewrite value0 big1 // => k _; rewrite nth_nil value0 mulr0.
by case: n => // n /(IH y) E; rewrite inner_cons big_ord_recl E.
Qed.
Lemma value_inner L (s : seq L) f g : value (inner (map f s) (map g s)) = \sum_(l <- s) value (f l) * value (g l).
Proof. by elim: s => [|l s IH]; rewrite ?big_nil ?value0 // big_cons inner_cons IH. Qed.
Lemma value_sum L (s : seq L) f : value (sum s f) = \sum_(l <- s) value (f l).
Proof. by elim: s => [|l s IH]; rewrite ?big_nil ?value0 // big_cons valueD IH. Qed.

Lemma root_aboveP x : 0 < value (root_above x) /\ value x <= value (root_above x) ^+ 2.
Proof.
rewrite /root_above; move: (_ / _)%num => guess; case: ifP => [/andP[] | _].
  by rewrite value_lt value_le !valueE.
rewrite valueD value1 value_absolute; split; first by rewrite ltr_paddl ?ltr01.
apply: le_trans (ler_norm _) (le_by (addr_ge0 (addr_ge0 (sqr_ge0 `|value x|) (normr_ge0 (value x))) ler01) _).
by move: `|value x| => a; ring.
Qed.
Lemma sqrt_le x (a : R) : a <= value x -> Num.sqrt a <= value (root_above x).
Proof.
have [/ltW positive square] := root_aboveP x; move=> /le_trans /(_ square) /ler_wsqrtr.
by rewrite sqrtr_sqr ger0_norm.
Qed.

Lemma distance2P L (s : seq L) x a y b : 0 < value a -> 0 < value b ->
  \sum_(l <- s) (value (x l) / Num.sqrt (value a) - value (y l) / Num.sqrt (value b)) ^+ 2
    <= value (distance2 (map x s) a (map y s) b).
Proof.
move=> a0 b0; rewrite /distance2; have := sqrt_le (lexx (value (a * b))); move: (root_above _) => root.
rewrite !valueE value_le (fun_if value) !valueE !value_inner sqrtrM ?(ltW a0) //.
move: (sqr_sqrtr (ltW a0)) (sqr_sqrtr (ltW b0)); rewrite -sqrtr_gt0 in a0; rewrite -sqrtr_gt0 in b0.
move: (Num.sqrt (value a)) (Num.sqrt (value b)) a0 b0 => p q p0 q0 <- <- above.
have [pq0 nonzero'] := (mulr_gt0 p0 q0, (lt0r_neq0 p0, lt0r_neq0 q0)); set mixed := \sum_(l <- s) value (x l) * value (y l).
rewrite (eq_bigr (fun l => value (x l) * value (x l) / p ^+ 2 + value (y l) * value (y l) / q ^+ 2
  - (1 + 1) * (value (x l) * value (y l) / (p * q)))) => [|l _]; last by field; rewrite !nonzero'.
rewrite sumrB big_split -mulr_sumr -!mulr_suml /= -/mixed ler_add2l ler_opp2 -mulrA ler_wpmul2l ?addr_ge0 ?ler01 //.
have [positive | /ltW negative] := lerP 0 mixed.
  by rewrite mul1r ler_wpmul2l // lef_pinv ?posrE // (lt_le_trans pq0).
by rewrite ler_wnmul2l // -exprMn ler_pdivl_mulr ?exprn_gt0 // mulKf ?lt0r_neq0.
Qed.
End Values.
Arguments value {R} x%num.
Arguments real {R} q.
Arguments integer {R} z.

(* The checker runs over lists of labels, and the theory over finite types. [s] holds the label of each element once. *)
Definition lists (T : finType) (L : Type) (label : T -> L) (s : seq L) := s = map label (enum T).
Definition pairs_of (L M : Type) (s : seq L) (t : seq M) := [seq (l, m) | l <- s, m <- t].
Definition either (L M : Type) (s : seq L) (t : seq M) := map inl s ++ map inr t.

Section Lists.
Variables (T U : finType) (L M : Type) (f : T -> L) (g : U -> M) (s : seq L) (t : seq M).

Lemma lists_range n : lists (@nat_of_ord n) (iota 0 n).
Proof. exact/esym/val_enum_ord. Qed.
Lemma lists_bool : lists (id : bool -> bool) [:: true; false].
Proof. by rewrite /lists enumT unlock. Qed.
Lemma lists_map (h : L -> M) : lists f s -> lists (fun x => h (f x)) (map h s).
Proof. by move=> ->; rewrite -map_comp. Qed.
Lemma lists_pairs : lists f s -> lists g t -> lists (fun p => (f p.1, g p.2)) (pairs_of s t).
Proof. by move=> -> ->; rewrite /lists /pairs_of [in RHS]enumT unlock /= map_allpairs allpairs_mapl allpairs_mapr. Qed.
Lemma lists_either : lists f s -> lists g t ->
  lists (fun p => match p with inl x => inl (f x) | inr y => inr (g y) end) (either s t).
Proof. by move=> -> ->; rewrite /lists /either [in RHS]enumT unlock /= map_cat -!map_comp -!enumT. Qed.
Lemma big_lists (R : rcfType) (F : L -> R) : lists f s -> \sum_(l <- s) F l = \sum_x F (f x).
Proof. by move=> ->; rewrite big_map big_enum. Qed.
Lemma all_lists (P : pred L) : lists f s -> all P s -> forall x, P (f x).
Proof. by move=> ->; rewrite all_map => /allP H x; apply: H; rewrite mem_enum. Qed.
End Lists.
